package main

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A layer maps each row x to x·weights + bias.
type layer struct {
	weights *mat.Dense
	bias    []float64
}

// newLayer cuts the weights and then the bias from params.
func newLayer(in, out int, params []float64) layer {
	return layer{mat.NewDense(in, out, params[:in*out]), params[in*out:]}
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
