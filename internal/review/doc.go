// Package review holds the tests of the two rules that the packages below it keep together:
// a review never says "no change" about what it did not examine, and it never shows a secret.
package review
