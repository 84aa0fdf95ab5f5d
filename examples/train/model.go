package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	vocab  = 256 // every byte is a token
	window = 8   // bytes that a prediction looks back on
	width  = 12  // numbers in one byte's embedding
	inputs = window * width
	hidden = 96

	// Where the layers lie among the parameters, after the embedding.
	hidStart  = vocab * width
	outStart  = hidStart + (inputs+1)*hidden
	numParams = outStart + (hidden+1)*vocab
)

// A model predicts a byte from the window before it: the window's embeddings,
// side by side, pass through one tanh layer and then a softmax. A gradient has
// the same shape, so it is a model too.
type model struct {
	params    []float64 // backs all the rest
	embedding *mat.Dense
	hid, out  layer
}

func newModel(params []float64) *model {
	return &model{
		params:    params,
		embedding: mat.NewDense(vocab, width, params[:hidStart]),
		hid:       newLayer(inputs, hidden, params[hidStart:outStart]),
		out:       newLayer(hidden, vocab, params[outStart:]),
	}
}

func randomModel(rng *rand.Rand) *model {
	params := make([]float64, numParams)
	for i := range params {
		params[i] = 0.1 * rng.NormFloat64()
	}
	return newModel(params)
}

// forward reads the first window bytes of each example. It returns, with a row
// per example, the input x, the hidden activations h, and the probabilities p
// of the next byte.
func (m *model) forward(examples [][]byte) (x, h, p *mat.Dense) {
	x = mat.NewDense(len(examples), inputs, nil)
	for i, example := range examples {
		for j, b := range example[:window] {
			copy(x.RawRowView(i)[j*width:], m.embedding.RawRowView(int(b)))
		}
	}
	h = m.hid.forward(x)
	h.Apply(func(_, _ int, v float64) float64 { return math.Tanh(v) }, h)
	p = m.out.forward(h)
	for i := range examples {
		softmax(p.RawRowView(i))
	}
	return x, h, p
}

// gradient returns weight times the summed cross-entropy of the examples, and
// sets grad to the gradient of that. An example is a window and the byte after.
//
// It hands each layer's part of grad to finished as soon as that is known, last
// layer first, and does not touch the part again.
func (m *model) gradient(grad *model, examples [][]byte, weight float64, finished func(part []float64)) (loss float64) {
	clear(grad.params)
	if len(examples) == 0 {
		// A rank without a share must still finish the same parts as the others.
		examples, weight = [][]byte{make([]byte, window+1)}, 0
	}
	x, h, d := m.forward(examples)

	// d turns from probabilities into the loss's derivative, layer by layer.
	for i, example := range examples {
		row, target := d.RawRowView(i), example[window]
		loss -= weight * math.Log(row[target])
		row[target]--
		floats.Scale(weight, row)
	}
	d = m.out.backward(grad.out, h, d)
	finished(grad.params[outStart:])

	d.Apply(func(i, j int, v float64) float64 { return v * (1 - h.At(i, j)*h.At(i, j)) }, d)
	d = m.hid.backward(grad.hid, x, d)
	finished(grad.params[hidStart:outStart])

	for i, example := range examples {
		for j, b := range example[:window] {
			floats.Add(grad.embedding.RawRowView(int(b)), d.RawRowView(i)[j*width:][:width])
		}
	}
	finished(grad.params[:hidStart])
	return loss
}

// sample returns n bytes that continue prompt, which must fill a window.
func (m *model) sample(prompt []byte, n int, seed uint64) []byte {
	rng := rand.New(rand.NewPCG(seed, 1))
	text := slices.Clone(prompt)
	for range n {
		_, _, p := m.forward([][]byte{text[len(text)-window:]})
		cumulative := floats.CumSum(make([]float64, vocab), p.RawRowView(0))
		b, _ := slices.BinarySearch(cumulative, rng.Float64()*cumulative[vocab-1])
		text = append(text, byte(b))
	}
	return text[len(prompt):]
}

func softmax(row []float64) {
	top := floats.Max(row) // keeps Exp from overflowing
	for i, v := range row {
		row[i] = math.Exp(v - top)
	}
	floats.Scale(1/floats.Sum(row), row)
}
