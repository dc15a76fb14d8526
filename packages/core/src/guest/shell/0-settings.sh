# The guest: the files of base/ and then these, joined in the order of their names. Whoever loads it first sets sp_home,
# its folder. Loading it again forgets what an earlier call had learnt.

# Every job loads the guest anew, and a plain command needs only base/.
[ -z "${sp_base_only-}" ] || return 0

sp_home=${sp_home:?}
sp_entered='' sp_caller='' sp_keeper='' sp_ticker=''

# From the generation's identity, which init writes.
sp_minted_for='' sp_label='' sp_launched='' sp_workdir='' sp_tag_prefix='' sp_default_home='' sp_default_tmp=''
sp_sh='' sp_bash='' sp_env='' sp_setsid='' sp_dd_counts_bytes='' sp_prefers_applets=''

# From a job's spec, which is shell text from the client and also defines sp_command, and sp_script for a long script.
# Times are in hundredths of a second.
sp_job='' sp_attempt='' sp_fingerprint='' sp_caller_waits='' sp_kind='' sp_started_at='' sp_timeout='' sp_lease=''
sp_cwd='' sp_stdin='' sp_merge='' sp_isolated='' sp_leftovers='' sp_long_spec='' sp_long_script=''
sp_inline='' sp_staged='' sp_pieces='' sp_gzip=''
