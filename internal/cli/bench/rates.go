package bench

import (
	"fmt"
	"time"
)

// rates are the figures that a one-sided operation has besides its result. Those
// that do not apply to it are nil.
type rates struct {
	PerSecond float64  `json:"ops_per_s"`
	CopyBW    *float64 `json:"copy_gbs"`
	Build     *float64 `json:"build_us"`
	Commit    *float64 `json:"commit_us"`
	Complete  *float64 `json:"complete_us"`
}

const ratesFormat = "  %10s %7s %10s %10s %10s"

// String returns the rates' five columns.
func (r *rates) String() string {
	column := func(format string, v *float64) string {
		if v == nil {
			return notApplicable
		}
		return fmt.Sprintf(format, *v)
	}
	return fmt.Sprintf(ratesFormat, fmt.Sprintf("%.0f", r.PerSecond), column("%.2f", r.CopyBW),
		column("%.3f", r.Build), column("%.3f", r.Commit), column("%.3f", r.Complete))
}

// measureOneSided measures and checks a one-sided operation for a row.
func (t trial[T]) measureOneSided(w *row, a args[T]) error {
	s, err := newSite(t, a)
	if err != nil {
		return err
	}
	// Steady values, since a reduction's result is the next one's operand. Writing
	// them also keeps page faults out of the timing.
	if err := s.load(s.steady(s.op), s.steady(s.op)); err != nil {
		return err
	}
	if w.OutOfPlace, err = s.measure(s.coll.loop, w.Size); err != nil {
		return err
	}
	if w.OneSided, err = s.rates(w.OutOfPlace, w.Size); err != nil {
		return err
	}
	w.OutOfPlace.Wrong, err = s.check(s.ctx, func() (int, error) {
		if !s.coll.hasData() {
			return s.checkCount()
		}
		return s.checkOnce(s.pattern.rotated(s.checks))
	})
	if err != nil {
		return err
	}
	return s.close()
}

// measure times a loop whose operations move so many bytes each.
func (s *site[T]) measure(l loop[T], bytes int) (*result, error) {
	res, err := s.time(s.ctx, func(iters int) error { return s.run(l, iters) })
	if err == nil {
		res.Micros /= float64(s.cfg.producers * s.cfg.batch)
		res.derive(s.coll.traits, bytes, s.ranks)
	}
	return res, err
}

// rates completes the measurement that just gave res.
func (s *site[T]) rates(res *result, bytes int) (*rates, error) {
	r := &rates{PerSecond: 1e6 / res.Micros}
	if s.coll.batched {
		perPut := func(d time.Duration) *float64 { return new(float64(d) / 1e3 / float64(res.Iters*s.cfg.batch)) }
		r.Build, r.Commit, r.Complete = perPut(s.phases.build), perPut(s.phases.commit), perPut(s.phases.complete)
	}
	if s.coll.besideCopy {
		copies, err := s.measure(streams(copyStream[T]), bytes)
		if err != nil {
			return nil, err
		}
		r.CopyBW = &copies.AlgBW
	}
	return r, nil
}
