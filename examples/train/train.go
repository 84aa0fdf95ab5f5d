package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/goccl/goccl"
)

// train fits a new model to text, and reports the batch's mean loss at each
// step. Every rank must call it with the same cfg and text.
//
// The ranks start from the same weights and draw the same batches, because
// they share a seed. Each finds the gradient of its share of the batch, and
// all-reduces add the shares up. goccl gives every rank the same bits, so all
// take the same step and the weights themselves never need to be sent.
func train(ctx context.Context, comm *goccl.Comm, cfg config, text []byte, report func(step int, loss float64)) (_ *model, err error) {
	rng := rand.New(rand.NewPCG(cfg.seed, 0))
	m := randomModel(rng)
	opt := newAdam(cfg.rate, numParams)

	// Any slice would do, but ranks on one host reach Alloc memory without a copy.
	sums, err := goccl.Alloc[float64](comm, numParams)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, goccl.Free(comm, sums)) }()
	grad := newModel(sums)

	// Shares differ in length when the ranks do not divide the batch, so each
	// is weighted by the whole batch and they are summed, not averaged.
	batch := make([][]byte, cfg.batch)
	share := batch[cfg.batch*comm.Rank()/comm.Size() : cfg.batch*(comm.Rank()+1)/comm.Size()]
	weight := 1 / float64(cfg.batch)

	for step := 1; step <= cfg.steps; step++ {
		for i := range batch {
			batch[i] = text[rng.IntN(len(text)-window):][:window+1]
		}
		loss, err := summedGradient(ctx, comm, m, grad, share, weight)
		if err != nil {
			return nil, err
		}
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return nil, fmt.Errorf("the loss is %v at step %d; try a lower -rate", loss, step)
		}
		opt.update(m.params, grad.params)
		report(step, loss)
	}
	return m, nil
}

// summedGradient is m.gradient added up over the ranks. Each layer's sum travels
// while the backward pass goes on to the layer before.
func summedGradient(ctx context.Context, comm *goccl.Comm, m, grad *model, share [][]byte, weight float64) (float64, error) {
	var requests []*goccl.Request
	startSum := func(part []float64) {
		requests = append(requests, goccl.StartAllReduce(ctx, comm, part, part, goccl.Sum))
	}
	loss := []float64{m.gradient(grad, share, weight, startSum)}
	startSum(loss)
	err := goccl.WaitAll(requests...)
	return loss[0], err
}

// adam is the optimizer of Kingma and Ba. It keeps running means of each
// parameter's gradient and of its square.
type adam struct {
	rate         float64
	steps        float64
	mean, square []float64
}

func newAdam(rate float64, n int) *adam {
	return &adam{rate: rate, mean: make([]float64, n), square: make([]float64, n)}
}

func (a *adam) update(params, grad []float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	a.steps++
	// The means start at zero, which biases them low at first.
	bias1, bias2 := 1-math.Pow(beta1, a.steps), 1-math.Pow(beta2, a.steps)
	for i, g := range grad {
		a.mean[i] = beta1*a.mean[i] + (1-beta1)*g
		a.square[i] = beta2*a.square[i] + (1-beta2)*g*g
		params[i] -= a.rate * a.mean[i] / bias1 / (math.Sqrt(a.square[i]/bias2) + epsilon)
	}
}
