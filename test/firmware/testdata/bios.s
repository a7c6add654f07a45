# A boot sector that is a whole operating system and its installer. It says what
# it booted from and echoes keys. Once it has been typed the text that the test
# appends, exactly, it copies itself to the hard disk. It obeys the power button.
	.intel_syntax noprefix
	.code16
	.set BASE, 0x7c00
	.set HARD_DISK, 0x80
	.set PM_STATUS, 0x600
	.set PM_ENABLE, 0x602
	.set PM_CONTROL, 0x604
	.set POWER_BUTTON, 0x100
	.set SLEEP, 0x2000

start:	xor ax, ax
	mov ds, ax
	mov es, ax
	mov si, offset BASE + from_cd - start
	cmp dl, HARD_DISK
	jne 1f
	mov si, offset BASE + from_disk - start
1:	mov ax, 0x0003			# clear the screen
	int 0x10
	mov ah, 0x01			# hide the cursor
	mov cx, 0x2000
	int 0x10
	call print
	mov dx, PM_ENABLE
	mov ax, POWER_BUTTON
	out dx, ax
	mov di, offset BASE + expected - start

idle:	sti
	hlt
	mov dx, PM_STATUS
	in ax, dx
	test ax, POWER_BUTTON
	jz poll
	mov dx, PM_CONTROL
	mov ax, SLEEP
	out dx, ax

poll:	mov ah, 0x01			# is there a key?
	int 0x16
	jz idle
	mov ah, 0x00
	int 0x16
	call put
	scasb
	jne wrong
	cmp byte ptr [di], 0
	jne poll

	mov ax, 0x0301			# write one sector
	mov bx, BASE
	mov cx, 1
	mov dx, HARD_DISK
	int 0x13
	mov si, offset BASE + accepted - start
	call print
wrong:	mov di, offset BASE + never - start
	jmp poll

put:	pusha
	mov ah, 0x0e
	xor bx, bx
	int 0x10
	popa
	ret

print:	lodsb
	test al, al
	jz 1f
	call put
	jmp print
1:	ret

from_cd:	.asciz "\r\n Installer ready\r\n\n "
from_disk:	.asciz "\r\n System ready\r\n\n "
accepted:	.asciz "\r\n\n Text accepted\r\n\n "
never:		.byte 0xff
expected:
