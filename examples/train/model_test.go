package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func ignore([]float64) {}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	m := randomModel(rng)
	// Repeated bytes make several windows add to one embedding.
	examples := [][]byte{[]byte("abracadab"), []byte("cadabra!\xff"), []byte("\x00aaaaaaaa")}
	grad, scratch := newModel(make([]float64, numParams)), newModel(make([]float64, numParams))
	m.gradient(grad, examples, 0.25, ignore)

	for _, part := range []struct {
		name string
		of   func(*model) []float64
	}{
		{"used embedding", func(m *model) []float64 { return m.embedding.RawRowView('a') }},
		{"unused embedding", func(m *model) []float64 { return m.embedding.RawRowView('z') }},
		{"hidden weights", func(m *model) []float64 { return m.hid.weights.RawMatrix().Data }},
		{"hidden bias", func(m *model) []float64 { return m.hid.bias }},
		{"output weights", func(m *model) []float64 { return m.out.weights.RawMatrix().Data }},
		{"output bias", func(m *model) []float64 { return m.out.bias['a' : 'b'+1] }},
	} {
		params := part.of(m)
		for range 10 {
			const h = 1e-5
			i := rng.IntN(len(params))
			was := params[i]
			params[i] = was + h
			above := m.gradient(scratch, examples, 0.25, ignore)
			params[i] = was - h
			below := m.gradient(scratch, examples, 0.25, ignore)
			params[i] = was

			if got, want := part.of(grad)[i], (above-below)/(2*h); math.Abs(got-want) > 1e-8 {
				t.Errorf("%s[%d]: gradient %g, finite difference %g", part.name, i, got, want)
			}
		}
	}
}

// A part that changed after it was finished would race with its all-reduce.
func TestFinishedPartsAreFinal(t *testing.T) {
	m, grad := randomModel(rand.New(rand.NewPCG(1, 2))), newModel(make([]float64, numParams))
	var seen []float64
	m.gradient(grad, [][]byte{[]byte("abracadab")}, 1, func(part []float64) { seen = slices.Concat(part, seen) })
	if !slices.Equal(seen, grad.params) {
		t.Error("the finished parts, from last to first, are not the gradient")
	}
}
