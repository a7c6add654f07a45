// A UEFI application that echoes keys, and says when it has been typed the text
// that the test appends, exactly.
	.set MACHINE, 0xaa64
	.include "pe.s"

	// invoke calls a protocol's function, whose second argument is in x1.
	.macro invoke protocol, offset
	mov x0, \protocol
	ldr x8, [x0, \offset]
	blr x8
	.endm

	stp xzr, xzr, [sp, -16]!
	ldr x19, [x1, 48]		// ConIn
	ldr x20, [x1, 64]		// ConOut
	invoke x20, 48			// ClearScreen
	adr x1, ready
	invoke x20, 8			// OutputString
	adr x21, expected

idle:	wfi
poll:	mov x1, sp
	invoke x19, 8			// ReadKeyStroke
	cbnz x0, idle
	add x1, sp, 2			// its character, and then zeroes
	invoke x20, 8
	ldrb w0, [x21], 1
	ldrh w1, [sp, 2]
	cmp w0, w1
	b.ne halt
	ldrb w0, [x21]
	cbnz w0, poll

	adr x1, accepted
	invoke x20, 8
halt:	wfi
	b halt

ready:		.string16 "\r\n Installer ready\r\n\n "
accepted:	.string16 "\r\n\n Text accepted"
	.balign 8
expected:
