package member

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// localSockets reports whether the system has abstract Unix sockets.
const localSockets = true

// checkUser refuses a Unix connection whose other end belongs to another user.
func checkUser(conn net.Conn) error {
	local, ok := conn.(*net.UnixConn)
	if !ok {
		return nil
	}
	raw, err := local.SyscallConn()
	if err != nil {
		return err
	}
	var cred *unix.Ucred
	var credErr error
	err = raw.Control(func(fd uintptr) { cred, credErr = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = errors.Join(err, credErr); err != nil {
		return err
	}
	if int(cred.Uid) != os.Geteuid() {
		return fmt.Errorf("the socket belongs to user %d", cred.Uid)
	}
	return nil
}

// reachable reports whether one of this user's processes listens on a socket.
func reachable(socket string) bool {
	conn, err := net.Dial("unix", socket)
	for tries := 0; errors.Is(err, unix.EAGAIN) && tries < 1000; tries++ { // its backlog is full
		time.Sleep(10 * time.Millisecond)
		conn, err = net.Dial("unix", socket)
	}
	if err != nil {
		return false
	}
	defer conn.Close()
	return checkUser(conn) == nil
}
