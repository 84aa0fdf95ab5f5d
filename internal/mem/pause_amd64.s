//go:build !purego

#include "textflag.h"

TEXT ·Pause(SB), NOSPLIT|NOFRAME, $0-0
	PAUSE
	RET
