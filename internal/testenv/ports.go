package testenv

import (
	"errors"
	"net"
	"strconv"
	"sync"
	"testing"
)

// The kernel picks ports from 32768 up, so it gives none of these away while a test leaves it unused.
const firstPort, lastPort = 20000, 32767

// claims holds a UDP socket for each port that was handed out, which keeps the tests of other packages off its number.
var claims struct {
	sync.Mutex
	sockets []net.PacketConn
}

// FreeAddress returns a loopback address on which nothing listens, and that no other test gets.
func FreeAddress(t testing.TB) string {
	t.Helper()
	port, err := claimPort()
	if err != nil {
		t.Fatal(err)
	}
	return net.JoinHostPort("127.0.0.1", port)
}

func claimPort() (string, error) {
	claims.Lock()
	defer claims.Unlock()
	for number := firstPort; number <= lastPort; number++ {
		port := strconv.Itoa(number)
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		claims.sockets = append(claims.sockets, claim)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("no port is free")
}
