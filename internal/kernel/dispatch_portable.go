package kernel

const useAVX2 = false

func reduce(k *Kernel, dsts, srcs [][]byte, divisor, streamed int) {
	reducePortable(k, dsts, srcs, divisor, streamed)
}

func broadcast(dsts [][]byte, src []byte, _ int) {
	broadcastPortable(dsts, src)
}
