package bench

import (
	"fmt"
	"strconv"
)

// A result is one measurement.
type result struct {
	Iters  int     `json:"iters"`
	Micros float64 `json:"time_us"`
	AlgBW  float64 `json:"algbw_gbs"`
	BusBW  float64 `json:"busbw_gbs"`
	Wrong  *int    `json:"wrong"` // nil if not checked
}

const (
	resultFormat  = "  %10s %7s %7s %6s"
	notApplicable = "N/A"
)

// derive turns the time of a call into that of a transfer of so many bytes, and
// works out the bandwidths.
func (res *result) derive(t traits, bytes, ranks int) {
	if t.roundTrip {
		res.Micros /= 2
	}
	res.AlgBW = float64(bytes) / res.Micros / 1e3
	res.BusBW = res.AlgBW * t.bus(float64(ranks))
}

// String returns the result's four columns.
func (res *result) String() string {
	micros, alg, bus, wrong := notApplicable, notApplicable, notApplicable, notApplicable
	if res != nil {
		decimals := 1
		if res.Micros < 100 {
			decimals = 3
		}
		micros = strconv.FormatFloat(res.Micros, 'f', decimals, 64)
		alg, bus = fmt.Sprintf("%.2f", res.AlgBW), fmt.Sprintf("%.2f", res.BusBW)
		if res.Wrong != nil {
			wrong = strconv.Itoa(*res.Wrong)
		}
	}
	return fmt.Sprintf(resultFormat, micros, alg, bus, wrong)
}
