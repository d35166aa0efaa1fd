#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# scripts/setup, on a PATH where apt, dpkg, sudo and id are stand-ins that install nothing.

load common

stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

bare_machine() {
	mkdir bin
	for tool in echo env fold grep sed sort tr xargs; do
		ln -s "$(type -P "$tool")" bin/
	done
}

# For the user with id $1, with all that the build needs but the packages in the rest.
debian_machine() {
	bare_machine
	stand_in id "echo $1"
	stand_in apt-get 'echo "apt-get $*" >>calls'
	stand_in dpkg-query 'sed "" status'
	shift
	for package in gcc libc6-dev make libtraceevent-dev libtracefs-dev zlib1g-dev libzstd-dev \
		libdw-dev libelf-dev liblzma-dev libiberty-dev; do
		[[ " $* " == *" $package "* ]] && state=config-files || state=installed
		echo "$state $package "
	done >status
	echo 'installed pkgconf other, pkg-config (= 1.8.1)' >>status
}

add_sudo() {
	stand_in sudo 'echo sudo >>calls; exec "$@"'
}

run_setup() {
	run "$1" env PATH="$PWD/bin" "$TOP/scripts/setup" all
}

@test "setup leaves a complete machine alone" {
	debian_machine 1000
	add_sudo
	run_setup -0
	[ ! -e calls ]
}

@test "setup installs only what is missing, and as root uses no sudo" {
	debian_machine 0 libtracefs-dev make
	add_sudo
	run_setup -0
	diff - calls <<-END
		apt-get update
		apt-get install --yes --no-install-recommends libtracefs-dev make
	END
}

@test "setup uses sudo for another user" {
	debian_machine 1000 gcc
	add_sudo
	run_setup -0
	[ "$(cut -d ' ' -f 1 calls | xargs)" = 'sudo apt-get sudo apt-get' ]
}

@test "setup gives the command for root where there is no sudo" {
	debian_machine 1000 gcc
	run_setup -1
	[[ $output == *'apt-get install gcc' ]]
	[ ! -e calls ]
}

@test "setup fails if the packages cannot be installed" {
	debian_machine 0 gcc
	stand_in apt-get 'exit 100'
	run_setup -100
}

@test "setup lists the packages where there is no apt" {
	bare_machine
	run_setup -0
	[[ $output == *libtraceevent-dev* ]]
}
