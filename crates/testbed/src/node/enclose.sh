#!/bin/sh
# Runs a command in namespaces and cgroups of its own, and removes those when it ends. See enclosure.rs.
# The first argument names a stage, and each stage starts the next. CGROUPS has a line for each hierarchy, with its
# mount point and the folder of the cgroup to make in it.
set -eu

each_cgroup() {
  echo "$CGROUPS" | while read -r mount_point cgroup; do "$1" "$mount_point" "$cgroup"; done
}

make_cgroup() {
  mkdir "$2" "$2/node"
  # In version 1, a new cpuset has no processors and no memory until it is given some.
  if [ -e "$2/cgroup.clone_children" ] && [ -e "$2/cpuset.cpus" ]; then
    for folder in "$2" "$2/node"; do
      cat "$folder/../cpuset.cpus" >"$folder/cpuset.cpus"
      cat "$folder/../cpuset.mems" >"$folder/cpuset.mems"
    done
  fi
}

remove_cgroup() {
  for _ in $(seq 300); do
    [ -d "$2" ] || return 0
    # runc freezes a container for a moment, and a frozen process outlives even SIGKILL.
    find "$2" -name freezer.state -exec sh -c 'for state; do echo THAWED >"$state"; done' sh {} + 2>/dev/null || true
    find "$2" -depth -type d -delete 2>/dev/null || sleep 0.2
  done
}

join_cgroup() { echo $$ >"$2/cgroup.procs"; }

# In version 2, a cgroup whose children have limits may hold no process itself.
join_leaf() { echo $$ >"$2/node/cgroup.procs"; }

show_only_own_cgroup() {
  mount --bind "$2" /run/moving
  umount --lazy "$1"
  mount --move /run/moving "$1"
}

make_read_only() {
  mount --bind "$1" "$1"
  mount -o remount,bind,ro "$1"
}

isolate_files() {
  resolver=$(readlink -m /etc/resolv.conf)
  for folder in /run /var/lib /var/log; do mount -t tmpfs node "$folder"; done
  mkdir /run/moving /var/lib/scratch
  echo "nameserver $NODE_ADDRESS" >/run/node-resolv.conf
  # The file is often a link into /run, which is now empty.
  case $resolver in /run/*) mkdir -p "${resolver%/*}" && touch "$resolver" ;; esac
  mount --bind /run/node-resolv.conf "$resolver"
  each_cgroup show_only_own_cgroup
}

# Only the settings of the node's own network stay writable.
protect_kernel() {
  mount -o remount,bind,ro /sys
  make_read_only /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,rw /proc/sys/net
  # The kubelet refuses to start unless it reads these values, so it is shown files that hold them.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    shown=$(mktemp -p /run)
    echo "${setting#*=}" >"$shown"
    [ ! -e "/proc/sys/${setting%=*}" ] || mount --bind "$shown" "/proc/sys/${setting%=*}"
  done
}

stage=$1
shift
case $stage in
outside)
  trap 'each_cgroup remove_cgroup' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  each_cgroup make_cgroup
  sh -c "$WATCHDOG" watchdog sh "$0" cgroups "$@"
  ;;
cgroups)
  each_cgroup join_cgroup
  exec unshare --cgroup sh "$0" namespaces "$@"
  ;;
namespaces)
  each_cgroup join_leaf
  exec unshare --net --mount --propagation=private --uts --ipc --pid --fork --kill-child --mount-proc sh "$0" init "$@"
  ;;
init)
  [ $$ = 1 ]
  echo "$NODE_NAME" >/proc/sys/kernel/hostname
  isolate_files
  protect_kernel
  # This shell stays, to reap the processes that the runtime orphans. When it ends, the kernel kills all the others.
  TMPDIR=/var/lib/scratch "$@" &
  wait $!
  ;;
esac
