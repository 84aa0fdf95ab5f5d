package goccl_test

import "github.com/goccl/goccl"

var forms = map[string]form{
	"AllReduce": {
		inputs: one, outputs: one, from: everyone,
		call:  func(a *arguments) error { return goccl.AllReduce(a.ctx, a.c, a.dst, a.src, a.Op) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllReduce(a.ctx, a.c, a.dst, a.src, a.Op) },
	},
	"Reduce": {
		inputs: one, outputs: onRoot(one), from: everyone,
		call:  func(a *arguments) error { return goccl.Reduce(a.ctx, a.c, a.dst, a.src, a.Op, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartReduce(a.ctx, a.c, a.dst, a.src, a.Op, a.Root) },
	},
	"ReduceScatter": {
		inputs: all, outputs: own, from: everyone,
		call:  func(a *arguments) error { return goccl.ReduceScatter(a.ctx, a.c, a.dst, a.src, a.Op) },
		start: func(a *arguments) *goccl.Request { return goccl.StartReduceScatter(a.ctx, a.c, a.dst, a.src, a.Op) },
	},
	"ReduceScatterV": {
		inputs: all, outputs: own, from: everyone, length: byBlock,
		call:  func(a *arguments) error { return goccl.ReduceScatterV(a.ctx, a.c, a.dst, a.srcs, a.Op) },
		start: func(a *arguments) *goccl.Request { return goccl.StartReduceScatterV(a.ctx, a.c, a.dst, a.srcs, a.Op) },
	},
	"Scan": {
		inputs: one, outputs: one, from: soFar,
		call:  func(a *arguments) error { return goccl.Scan(a.ctx, a.c, a.dst, a.src, a.Op) },
		start: func(a *arguments) *goccl.Request { return goccl.StartScan(a.ctx, a.c, a.dst, a.src, a.Op) },
	},
	"ExScan": {
		inputs: one, outputs: pastFirst, from: before,
		call:  func(a *arguments) error { return goccl.ExScan(a.ctx, a.c, a.dst, a.src, a.Op) },
		start: func(a *arguments) *goccl.Request { return goccl.StartExScan(a.ctx, a.c, a.dst, a.src, a.Op) },
	},
	"AllReduceFunc": {
		inputs: one, outputs: one, from: everyone, custom: true,
		call:  func(a *arguments) error { return goccl.AllReduceFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllReduceFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
	},
	"ReduceFunc": {
		inputs: one, outputs: onRoot(one), from: everyone, custom: true,
		call: func(a *arguments) error { return goccl.ReduceFunc(a.ctx, a.c, a.dst, a.src, lopsided, a.Root) },
		start: func(a *arguments) *goccl.Request {
			return goccl.StartReduceFunc(a.ctx, a.c, a.dst, a.src, lopsided, a.Root)
		},
	},
	"ReduceScatterFunc": {
		inputs: all, outputs: own, from: everyone, custom: true,
		call: func(a *arguments) error { return goccl.ReduceScatterFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
		start: func(a *arguments) *goccl.Request {
			return goccl.StartReduceScatterFunc(a.ctx, a.c, a.dst, a.src, lopsided)
		},
	},
	"ScanFunc": {
		inputs: one, outputs: one, from: soFar, custom: true,
		call:  func(a *arguments) error { return goccl.ScanFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
		start: func(a *arguments) *goccl.Request { return goccl.StartScanFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
	},
	"ExScanFunc": {
		inputs: one, outputs: pastFirst, from: before, custom: true,
		call:  func(a *arguments) error { return goccl.ExScanFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
		start: func(a *arguments) *goccl.Request { return goccl.StartExScanFunc(a.ctx, a.c, a.dst, a.src, lopsided) },
	},
	"Broadcast": {
		inputs: onRoot(one), outputs: one, from: theRoot,
		call:  func(a *arguments) error { return goccl.Broadcast(a.ctx, a.c, a.dst, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartBroadcast(a.ctx, a.c, a.dst, a.Root) },
	},
	"AllGather": {
		inputs: own, outputs: all, from: itsOwner,
		call:  func(a *arguments) error { return goccl.AllGather(a.ctx, a.c, a.dst, a.src) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllGather(a.ctx, a.c, a.dst, a.src) },
	},
	"AllGatherV": {
		inputs: own, outputs: all, from: itsOwner, length: byBlock,
		call:  func(a *arguments) error { return goccl.AllGatherV(a.ctx, a.c, a.dsts, a.src) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllGatherV(a.ctx, a.c, a.dsts, a.src) },
	},
	"Gather": {
		inputs: own, outputs: onRoot(all), from: itsOwner,
		call:  func(a *arguments) error { return goccl.Gather(a.ctx, a.c, a.dst, a.src, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartGather(a.ctx, a.c, a.dst, a.src, a.Root) },
	},
	"GatherV": {
		inputs: own, outputs: onRoot(all), from: itsOwner, length: byBlock,
		call:  func(a *arguments) error { return goccl.GatherV(a.ctx, a.c, a.dsts, a.src, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartGatherV(a.ctx, a.c, a.dsts, a.src, a.Root) },
	},
	"Scatter": {
		inputs: onRoot(all), outputs: own, from: theRoot,
		call:  func(a *arguments) error { return goccl.Scatter(a.ctx, a.c, a.dst, a.src, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartScatter(a.ctx, a.c, a.dst, a.src, a.Root) },
	},
	"ScatterV": {
		inputs: onRoot(all), outputs: own, from: theRoot, length: byBlock,
		call:  func(a *arguments) error { return goccl.ScatterV(a.ctx, a.c, a.dst, a.srcs, a.Root) },
		start: func(a *arguments) *goccl.Request { return goccl.StartScatterV(a.ctx, a.c, a.dst, a.srcs, a.Root) },
	},
	"AllToAll": {
		inputs: all, outputs: all, from: transposed,
		call:  func(a *arguments) error { return goccl.AllToAll(a.ctx, a.c, a.dst, a.src) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllToAll(a.ctx, a.c, a.dst, a.src) },
	},
	"AllToAllV": {
		inputs: all, outputs: all, from: transposed, length: byPair,
		call:  func(a *arguments) error { return goccl.AllToAllV(a.ctx, a.c, a.dsts, a.srcs) },
		start: func(a *arguments) *goccl.Request { return goccl.StartAllToAllV(a.ctx, a.c, a.dsts, a.srcs) },
	},
}
