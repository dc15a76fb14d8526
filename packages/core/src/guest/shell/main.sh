# The guest. `npm run embed` replaces each `.` line with its file, and docs/guest.md explains the whole.
#
# Whoever loads the guest first sets sp_home, its folder. Loading it defines functions and constants, and starts nothing.
# A function's comment gives its arguments, and the globals that it sets.

sp_home=${sp_home:?}

. ./shared/process.sh
. ./shared/identity.sh
. ./shared/trace.sh
. ./shared/reserve.sh
. ./shared/log.sh
. ./shared/verdict.sh
. ./shared/run.sh
. ./shared/wait.sh
. ./shared/tag.sh
. ./shared/paths.sh
. ./leader/leader.sh
. ./leader/environment.sh
. ./leader/exec.sh

# Every job loads the guest anew, and a plain command needs no more than this.
[ -z "${sp_leader_only-}" ] || return 0

. ./shared/activity.sh
. ./shared/helpers.sh
. ./shared/segments.sh
. ./shared/budget.sh
. ./shared/process-tree.sh
. ./leader/payload.sh
. ./leader/terminal.sh
. ./feeder/feeder.sh
. ./file-jobs/common.sh
. ./file-jobs/batch.sh
. ./file-jobs/walk.sh
. ./file-jobs/write.sh
. ./file-jobs/write-many.sh
. ./file-jobs/change.sh
. ./file-jobs/control.sh
. ./file-jobs/folders.sh
. ./file-jobs/draft.sh
. ./call/call.sh
. ./call/identity.sh
. ./call/init.sh
. ./call/restart.sh
. ./call/start.sh
. ./call/output.sh
. ./call/input.sh
. ./call/watch.sh
. ./call/control.sh
. ./call/files.sh
. ./call/port.sh
. ./dispatcher/dispatcher.sh
. ./worker/worker.sh
. ./worker/pump.sh
. ./watchdog/watchdog.sh
. ./watchdog/kill.sh
. ./watchdog/drain.sh
. ./cleaner/cleaner.sh
. ./cleaner/archive.sh
