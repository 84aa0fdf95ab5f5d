package main

import (
	"context"
	"math/rand/v2"
)

const (
	width   = 128 // numbers in a token
	choices = 2   // experts that each token goes to
)

type vector [width]float32

// A parcel is a token on its way to an expert, or the answer on its way back.
type parcel struct {
	expert int32
	x      vector
}

// answer does the experts' work, in place. A cheap function stands in for their networks.
func answer(parcels []parcel) {
	for i := range parcels {
		p := &parcels[i]
		for j, x := range &p.x {
			p.x[j] = x*float32(p.expert+2) + 1
		}
	}
}

// An exchange takes parcels[r] to rank r, has that rank answer them, and returns
// the answers in the same arrangement. All ranks call it together.
type exchange func(ctx context.Context, parcels [][]parcel) ([][]parcel, error)

// A route is one of a token's choices.
type route struct {
	token  int
	expert int32
	weight float32
}

// A layer holds one rank's tokens. Expert e lives on rank e modulo the job's size.
type layer struct {
	experts       int
	random        *rand.Rand
	input, output []vector
	routes        []route
	parcels       [][]parcel // by the rank that they go to
}

func newLayer(cfg config, rank, size int) *layer {
	return &layer{
		experts: cfg.experts,
		random:  rand.New(rand.NewPCG(uint64(rank), 0)),
		input:   make([]vector, cfg.tokens),
		output:  make([]vector, cfg.tokens),
		routes:  make([]route, cfg.tokens*choices),
		parcels: make([][]parcel, size),
	}
}

// draw makes up new tokens and routes. Low-numbered experts are the popular ones.
func (l *layer) draw() {
	for token := range l.input {
		for j := range width {
			l.input[token][j] = l.random.Float32()
		}
	}
	for i := range l.routes {
		u := l.random.Float64()
		l.routes[i] = route{i / choices, int32(u * u * u * float64(l.experts)), l.random.Float32()}
	}
}

func (l *layer) home(r route) int { return int(r.expert) % len(l.parcels) }

// forward sets each token's output to the weighted sum of its experts' answers.
func (l *layer) forward(ctx context.Context, exchange exchange) error {
	for rank := range l.parcels {
		l.parcels[rank] = l.parcels[rank][:0]
	}
	for _, r := range l.routes {
		l.parcels[l.home(r)] = append(l.parcels[l.home(r)], parcel{r.expert, l.input[r.token]})
	}
	answers, err := exchange(ctx, l.parcels)
	if err != nil {
		return err
	}
	clear(l.output)
	used := make([]int, len(answers))
	for _, r := range l.routes {
		rank := l.home(r)
		l.output[r.token].add(r.weight, &answers[rank][used[rank]].x)
		used[rank]++
	}
	return nil
}

// serial returns forward's output, computed with all experts on this rank.
func (l *layer) serial() []vector {
	output := make([]vector, len(l.input))
	for _, r := range l.routes {
		p := []parcel{{r.expert, l.input[r.token]}}
		answer(p)
		output[r.token].add(r.weight, &p[0].x)
	}
	return output
}

func (v *vector) add(weight float32, x *vector) {
	for j := range v {
		v[j] += weight * x[j]
	}
}
