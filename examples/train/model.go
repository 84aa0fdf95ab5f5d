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

	numParams = vocab*width + (inputs+1)*hidden + (hidden+1)*vocab
)

// A model predicts a byte from the window before it: the window's embeddings,
// side by side, pass through one tanh layer and then a softmax. A gradient has
// the same shape, so it is a model too.
type model struct {
	params    []float64 // backs all the rest, so that one all-reduce covers them
	embedding *mat.Dense
	hid, out  layer
}

func newModel(params []float64) *model {
	rest := params
	next := func(n int) []float64 {
		part := rest[:n]
		rest = rest[n:]
		return part
	}
	return &model{
		params:    params,
		embedding: mat.NewDense(vocab, width, next(vocab*width)),
		hid:       layer{mat.NewDense(inputs, hidden, next(inputs*hidden)), next(hidden)},
		out:       layer{mat.NewDense(hidden, vocab, next(hidden*vocab)), next(vocab)},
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
func (m *model) gradient(grad *model, examples [][]byte, weight float64) (loss float64) {
	clear(grad.params)
	if len(examples) == 0 {
		return 0 // more ranks than examples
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
	d.Apply(func(i, j int, v float64) float64 { return v * (1 - h.At(i, j)*h.At(i, j)) }, d)
	d = m.hid.backward(grad.hid, x, d)
	for i, example := range examples {
		for j, b := range example[:window] {
			floats.Add(grad.embedding.RawRowView(int(b)), d.RawRowView(i)[j*width:][:width])
		}
	}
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

// A layer maps each row x to x·weights + bias.
type layer struct {
	weights *mat.Dense
	bias    []float64
}

func (l layer) forward(x *mat.Dense) *mat.Dense {
	var y mat.Dense
	y.Mul(x, l.weights)
	for i := range y.RawMatrix().Rows {
		floats.Add(y.RawRowView(i), l.bias)
	}
	return &y
}

// backward takes the loss's derivative by the layer's output and returns the
// one by its input x. It fills in grad, which must be zero.
func (l layer) backward(grad layer, x, dy *mat.Dense) *mat.Dense {
	grad.weights.Mul(x.T(), dy)
	for i := range dy.RawMatrix().Rows {
		floats.Add(grad.bias, dy.RawRowView(i))
	}
	var dx mat.Dense
	dx.Mul(dy, l.weights.T())
	return &dx
}

func softmax(row []float64) {
	top := floats.Max(row) // keeps Exp from overflowing
	for i, v := range row {
		row[i] = math.Exp(v - top)
	}
	floats.Scale(1/floats.Sum(row), row)
}
