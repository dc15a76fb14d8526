# The guest's files are removed late, many to a fork.

# sp_trash spec|output|run|worker NAME, or sp_trash jobs "JOB..." to have their output released.
sp_trash() {
  echo "$1 $2" >>"$sp_state/trash"
}

# For the keeper, which has the trash open on descriptor 8. Jobs must not wait for rm.
sp_empty_trash() {
  local kind name job names='' count=0
  while read -r kind name <&8; do
    case $kind in
    jobs) for job in $name; do sp_release "$job"; done ;;
    spec) names="$names spool/$name" ;;
    worker) name=workers/$name names="$names $name $name.out $name.err $name.out.runs $name.err.runs" ;;
    output | run)
      name=runs/$name names="$names $name.out.0 $name.err.0 $name.out.copy $name.err.copy $name.heard $name.script"
      [ "$kind" = output ] || names="$names $name"
      ;;
    esac
    [ $((count += 1)) -lt 100 ] || { sp_remove_later "$names" && names='' count=0; }
  done
  [ -z "$names" ] || sp_remove_later "$names"
}

sp_remove_later() {
  # shellcheck disable=SC2086 # A list of plain words.
  (cd "$sp_state" && { rm -f $1 7>&- 8<&- & })
}
