//go:build !linux && !darwin

package sandbox

const remedy = "run the controller on Linux or macOS"

func backends() []backend { return nil }

func systemPaths() []string { return nil }
