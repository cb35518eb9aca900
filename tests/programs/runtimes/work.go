// Tight loops that only a signal can preempt, beside a collector that must stop them all.
package main

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

var done int32

//go:noinline
func hot_spot() {
	for atomic.LoadInt32(&done) == 0 {
	}
}

func main() {
	go hot_spot()
	for i := 0; i < 50; i++ {
		C.free(C.malloc(8))
		runtime.GC()
	}
	atomic.StoreInt32(&done, 1)
	fmt.Println("ok")
}
