package engine

import "testing"

// A TCP link that could not write a frame at once finishes it unasked, and the
// peer may answer before Send is called again.
func TestPieceMayComeBeforeItsGrantIsAccepted(t *testing.T) {
	o := &office{spinner: spinner{Engine: new(Engine)}}
	c := &contact{office: o, port: &port{Stream: &loopback{full: true}}, eagerMax: networkEager}
	receive := &Transfer{Order: Order{Kind: ReceiveExactly, Data: make([]byte, 2)}}
	c.toGrant.add(receive)
	if c.push() || !c.hearPiece([]byte{7}) || receive.Data[0] != 7 {
		t.Error("the piece was refused")
	}
}
