# A UEFI application that echoes keys, and says when it has been typed the text
# that the test appends, exactly.
	.intel_syntax noprefix
	.set MACHINE, 0x8664
	.include "pe.s"

	sub rsp, 56
	mov rbx, [rdx + 48]		# ConIn
	mov rdi, [rdx + 64]		# ConOut
	mov rcx, rdi
	call [rdi + 48]			# ClearScreen
	lea rdx, [rip + ready]
	mov rcx, rdi
	call [rdi + 8]			# OutputString
	lea rsi, [rip + expected]
	mov qword ptr [rsp + 32], 0

idle:	hlt
poll:	mov rcx, rbx
	lea rdx, [rsp + 32]
	call [rbx + 8]			# ReadKeyStroke
	test rax, rax
	jnz idle
	mov rcx, rdi
	lea rdx, [rsp + 34]		# its character, and then zeroes
	call [rdi + 8]
	lodsb
	cmp al, [rsp + 34]
	jne halt
	cmp byte ptr [rsi], 0
	jne poll

	lea rdx, [rip + accepted]
	mov rcx, rdi
	call [rdi + 8]
halt:	hlt
	jmp halt

	.balign 2
ready:		.string16 "\r\n Installer ready\r\n\n "
accepted:	.string16 "\r\n\n Text accepted"
expected:
