//go:build !amd64 || purego

package kernel

const useAVX2 = false

func reduce(typ, op uint8, dsts, srcs [][]byte, divisor, streamed int) {
	reducePortable(typ, op, dsts, srcs, divisor, streamed)
}

func broadcast(dsts [][]byte, src []byte, _ int) {
	broadcastPortable(dsts, src)
}
