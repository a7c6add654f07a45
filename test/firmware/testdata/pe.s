/* The headers of a UEFI application of one section, which starts at "entry". The
   including file sets MACHINE, and the test pads the file to IMAGE_SIZE. */
	.set PAGE, 0x1000
	.set IMAGE_SIZE, 2 * PAGE

top:	.ascii "MZ"
	.org 0x3c
	.long pe - top
pe:	.ascii "PE\0\0"
	.short MACHINE, 1		/* one section */
	.long 0, 0, 0
	.short section - optional
	.short 0x0206			/* executable, with no symbols */
optional:
	.short 0x020b, 0		/* PE32+ */
	.long PAGE, 0, 0		/* size of code */
	.long PAGE, PAGE		/* entry point, start of code */
	.quad 0				/* no preferred address */
	.long PAGE, PAGE		/* alignment in memory and in the file */
	.long 0, 0, 0, 0
	.long IMAGE_SIZE, PAGE, 0	/* size of image and of headers */
	.short 10, 0			/* a UEFI application */
	.quad 0, 0, 0, 0
	.long 0, 6			/* six empty directories */
	.fill 6, 8, 0
section:
	.ascii ".text\0\0\0"
	.long PAGE, PAGE, PAGE, PAGE
	.long 0, 0, 0
	.long 0x60000020		/* code */
	.org PAGE
entry:
