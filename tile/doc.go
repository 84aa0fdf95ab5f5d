// Package tile tells a rank which parts of an array have arrived, so that it can
// work on those while the rest still travels.
//
// A [Layout] cuts an array into equal views, and each view into tiles. A [Board]
// has a signal for each tile and source rank. [Put] writes a tile into a rank's
// window and signals it; that rank takes the arrival with [Board.Wait] if it
// needs a certain tile, or with [Board.Next] if any will do.
//
// The first dimension varies fastest: among the tiles of a view, among the views,
// and among the elements of an array or a tile in memory. So a row-major matrix
// has the shape {columns, rows}.
//
// Bad arguments give an error that matches [goccl.ErrInvalid], and nothing is
// written. Errors of the communicator are returned as they are.
package tile

import (
	"fmt"

	"github.com/goccl/goccl"
)

func invalidf(format string, args ...any) error {
	return fmt.Errorf("tile: %w: %s", goccl.ErrInvalid, fmt.Sprintf(format, args...))
}
