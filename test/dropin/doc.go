// Package dropin tests that an ordinary controller-runtime operator can be sharded without a change to its reconciler.
// The package site is that operator's API and reconciler, and plain and sharded are its main.go before and after.
package dropin
