package proctest

import "testing"

func TestFreeSpoilsNoResultOfAStalledPeer(t *testing.T) {
	overLoans(t, func(lender *process, wakePeer func()) {
		lender.do(freeAll)
		wakePeer()
	})
}
