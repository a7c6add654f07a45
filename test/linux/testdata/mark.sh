#!/bin/sh
# mark.sh WORD writes five letters to the disk, a UEFI variable and the TPM.
# With no WORD it prints what they hold. It runs as root in the guest.
set -eu

# The kernel makes a variable of any vendor but Linux itself immutable.
variable=/sys/firmware/efi/efivars/Mark-cfc8fc79-be2e-4ddc-97f0-9f98bfe298a0
[ -e "$variable" ] || grep -q efivarfs /proc/mounts || {
	modprobe efivarfs
	mount -t efivarfs efivarfs /sys/firmware/efi/efivars
}

# tpm CODE HANDLES PARAMETERS sends a TPM 2.0 command, in hex, with the owner's
# empty password, and prints the answer.
tpm() {
	body=$(echo "$1 $2 00000009 40000009 0000 00 0000 $3" | tr -d ' ')
	exec 3<>/dev/tpm0
	printf '8002%08x%s' $((6 + ${#body} / 2)) "$body" | xxd -r -p | dd bs=4096 iflag=fullblock status=none >&3
	dd bs=4096 count=1 status=none <&3
	exec 3<&-
}
owner=40000001 index=01000001

if [ $# = 1 ]; then
	echo "$1" >/mark
	printf '\007\000\000\000%s' "$1" | dd of="$variable" conv=notrunc bs=4096 iflag=fullblock status=none
	tpm 0000012a "$owner" "0000 000e $index 000b 00020002 0000 0005" >/dev/null # NV_DefineSpace
	tpm 00000137 "$owner $index" "0005 $(printf %s "$1" | xxd -p) 0000" >/dev/null # NV_Write
else
	echo "disk=$(cat /mark)"
	echo "uefi=$(dd if="$variable" status=none | tail -c +5)" # the file cannot seek
	echo "tpm=$(tpm 0000014e "$owner $index" "0005 0000" | tail -c +17 | head -c 5)" # NV_Read
fi
