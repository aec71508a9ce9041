package reduce

import "testing"

func TestTheAVX2KernelsWhereThereAreWiderOnes(t *testing.T) {
	defer func(had bool) { hasAVX512 = had }(hasAVX512)
	hasAVX512 = false
	TestApplyGivesThePlainKernelsBits(t)
	TestEveryFloatModeGivesThePlainKernelsBits(t)
}
