//go:build !linux

package launcher

func (*nodePlan) ownUID() int { return 0 }
