#!/bin/sh
# Makes new namespaces into a machine. Its disk is this machine's, under a layer in memory that
# takes every write. $1 is scripts/image/root, and $2 is the user's name.
set -eu
[ "$PPID" = 1 ] || {
	echo 'not in namespaces of its own' >&2
	exit 1
}
image=$1 user=$2
umask 022

mount -t tmpfs tmpfs /sys # any folder would do that holds nothing needed below
mkdir /sys/upper /sys/work /sys/root
mount -t overlay -o lowerdir=/,upperdir=/sys/upper,workdir=/sys/work overlay /sys/root
cd /sys/root
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
for folder in dev home root run; do mount -t tmpfs -o mode=755 tmpfs $folder; done
mkdir dev/pts dev/shm run/sshd
for folder in dev/shm tmp var/tmp; do mount -t tmpfs tmpfs $folder; done
mount -t devpts -o newinstance,ptmxmode=666,mode=620 devpts dev/pts
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev
ln -s pts/ptmx dev/ptmx

# The desktop is that of the QEMU guest.
tar -C "$image" --owner=0 --group=0 --mode=u+rw,go=rX -c etc/environment etc/gtk-3.0 etc/xdg usr/local/bin usr/share |
	tar --no-overwrite-dir --keep-directory-symlink -x

# Browsers refuse to start their sandboxes under chroot.
pivot_root . mnt
umount -l /mnt

hostname native
ip link set lo up
echo '127.0.0.1 localhost native' >/etc/hosts
rm -f /etc/machine-id /var/lib/dbus/machine-id
dbus-uuidgen --ensure=/etc/machine-id
glib-compile-schemas /usr/share/glib-2.0/schemas 2>/dev/null # it warns of packages' old schemas
mkdir -m 1777 /tmp/.X11-unix

sed -i "/^$user:/d; /^[^:]*:[^:]*:1000:/d" /etc/passwd /etc/group
echo "$user:x:1000:1000::/home/$user:/bin/bash" >>/etc/passwd
echo "$user:x:1000:" >>/etc/group
printf '%s:*:19000::::::\n' root "$user" >/etc/shadow
install -d -m 700 -o "$user" -g "$user" "/home/$user" /run/user/1000

echo ready
exec cat >/dev/null
