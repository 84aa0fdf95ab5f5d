package tcp

import "slices"

// outgoing is the frame being written, and the notices waiting behind it.
type outgoing struct {
	encoded       [headerBytes]byte
	head, payload []byte  // what is left of it
	owner         *stream // whose caller's memory the payload is
	stalled       bool    // the socket did not take it at once, so a sender may sleep
	notices       []notice
}

// A notice is a frame without payload.
type notice struct {
	stream *stream
	kind   uint32
}

func (o *outgoing) busy() bool { return len(o.head)+len(o.payload) > 0 }

// begin makes a frame the one being written. The last must be done.
func (l *link) begin(s *stream, h header, payload []byte) {
	h.stream, h.number, h.ack = s.id, s.sent, s.consumed
	s.told = s.consumed
	h.encode(&l.out.encoded)
	l.out.head, l.out.payload = l.out.encoded[:], payload
	if h.kind < creditFrame {
		l.out.owner = s
	}
}

// notify sends a notice now or, with nobody waiting for that, later.
func (l *link) notify(s *stream, kind uint32) {
	if n := (notice{s, kind}); l.err == nil && !slices.Contains(l.out.notices, n) {
		l.out.notices = append(l.out.notices, n)
	}
	if !l.push() {
		l.arm()
	}
}

// push writes what the socket takes, and reports whether that was everything.
func (l *link) push() bool {
	o := &l.out
	for l.err == nil {
		if !o.busy() {
			if o.stalled {
				o.stalled = false
				l.ringAll()
			}
			if len(o.notices) == 0 {
				return true
			}
			l.begin(o.notices[0].stream, header{kind: o.notices[0].kind}, nil)
			o.notices = slices.Delete(o.notices, 0, 1)
		}
		// After an error the peer's last messages may still wait to be read,
		// so it is left to the reader to end the link.
		n, _ := l.sock.write(o.head, o.payload)
		if n == 0 {
			break
		}
		fromHead := min(n, len(o.head))
		o.head, o.payload = o.head[fromHead:], o.payload[n-fromHead:]
		if o.busy() {
			break
		}
		o.payload, o.owner = nil, nil
	}
	o.stalled = true
	return false
}
