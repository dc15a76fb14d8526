# A sandbox with an idle timeout is ended from outside, once the file that its channel named has grown that old.

# gVisor moves a file's time only for a write, and on a full disk only truncating works. Neither forks.
sp_note_activity() {
  [ -z "$sp_activity_file" ] || sp_overwrite "$sp_activity_file" || true >"$sp_activity_file" || :
}
