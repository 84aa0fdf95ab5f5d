// Package shm is the transport between ranks of one host, on Linux.
//
// Each end of a stream has an outbox, which the peer reads. A
// short payload travels in the outbox, in the cache line of its sequence
// number. A longer one stays where it is, and the peer is told its region and
// offset. A Unix socket carries what shared memory cannot: descriptors,
// wake-ups, and the news that the peer is gone.
package shm
