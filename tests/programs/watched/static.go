// Pure Go, and so linked statically.
package main

import (
	"fmt"
	"time"
)

var sum uint64

//go:noinline
func hot_spot() {
	for i := uint64(0); i < 400_000_000; i++ {
		sum = sum*31 + i
	}
}

func main() {
	hot_spot()
	time.Sleep(200 * time.Millisecond)
	fmt.Println("ok")
}
