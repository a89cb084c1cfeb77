// Package cmp is the generated code for Argo CD's plugin protocol.
// It is not a public API.
package cmp

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative cmp.proto
