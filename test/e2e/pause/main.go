// Command pause holds a pod's namespaces open. With the argument "abort" it ends the container
// that it is attached to instead, as a crash would: the operator's image has no shell for that.
package main

import (
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	if slices.Contains(os.Args, "abort") {
		// From inside, a container's first process cannot be sent SIGKILL.
		if err := syscall.Kill(1, syscall.SIGABRT); err != nil {
			log.Fatal(err)
		}
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	<-stop
}
