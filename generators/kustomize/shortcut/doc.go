// Package shortcut speeds up the Kustomize builds of large apps. Kustomize still does
// all the work: a shortcut changes only the files that Kustomize is given.
//
//   - [Schemas] replaces the schema of each CRD by a short string for the length of a
//     build. Kustomize copies and walks those schemas many times, and almost never changes them.
//   - [BuildInBatches] builds an app of many objects a part at a time. Kustomize compares each
//     object with every other, so the time of one build grows with the square of their number.
//
// Each shortcut gives exactly the objects of a plain build, or else an error. That error is
// not meant for the user: the caller builds again without the shortcut, and reports that result.
package shortcut
