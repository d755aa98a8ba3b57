// Package ballast makes garbage collection of a small, busy heap rarer.
package ballast

import "runtime"

// Take adds to the heap until drop is called or forgotten. That is never written, so it takes next to no real memory.
func Take() (drop func()) {
	weight := make([]byte, 32<<20)
	return func() { runtime.KeepAlive(weight) }
}
