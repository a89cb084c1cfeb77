// Package e2e holds only tests, which compare the built binary with real tools,
// live or from their records, and run it under the real Argo CD.
// docs/development.md says what each needs.
package e2e
