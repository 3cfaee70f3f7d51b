# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_condor_locality_global_optspecs
    string join \n h/help V/version
end

function __fish_condor_locality_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_condor_locality_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_condor_locality_using_subcommand
    set -l cmd (__fish_condor_locality_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c condor-locality -n "__fish_condor_locality_needs_command" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -s V -l version -d 'Print version'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "plan" -d 'Write the plan, and show which nodes share a job and how many bytes that saves'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "preview" -d 'Show the rewritten DAG and submit files, without writing anything'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "submit" -d 'Lint, plan and submit a workflow, or resume it'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "explain" -d 'Show what the plan does to one node and why, or what blocks it and how to lift that'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "lint" -d 'Find mistakes in workflows, without running them'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "status" -d 'Show the progress of a planned or plain run, by your own node names'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "learn" -d 'Take sizes, run times and output names from the last run, for later plans'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "clean" -d 'Remove a finished plan and its cached copies'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "doctor" -d 'Report what this pool supports'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "pool-config" -d 'Print optional HTCondor settings for the pool\'s administrator'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "generate" -d 'Print a man page, shell completions or the settings\' JSON Schema'
complete -c condor-locality -n "__fish_condor_locality_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l format -d 'How to show the plan' -r -f -a "text\t'One screen, for people'
json\t'Every flow and group, for programs'
dot\t'A picture, for Graphviz'"
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l htcondor-version -d 'Follow this HTCondor version\'s rules [default: the installed one, else 25]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l config -d 'Read settings from this file, not from locality.yaml beside the DAG' -r -F
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l temporary -d 'Intermediate files that need not come back; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l scratch -d 'A directory on the execute points that outlives a job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l slots -d 'Jobs that can run at once' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l wait -d 'The longest wait for a preferred machine' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l usedagdir -d 'Resolve paths from each DAG file\'s directory, like condor_submit_dag -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -l pack -d 'Run parallel-universe jobs on the fewest machines'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand plan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l htcondor-version -d 'Follow this HTCondor version\'s rules [default: the installed one, else 25]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l config -d 'Read settings from this file, not from locality.yaml beside the DAG' -r -F
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l temporary -d 'Intermediate files that need not come back; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l scratch -d 'A directory on the execute points that outlives a job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l slots -d 'Jobs that can run at once' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l wait -d 'The longest wait for a preferred machine' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l diff -d 'Show the changes to your files'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l usedagdir -d 'Resolve paths from each DAG file\'s directory, like condor_submit_dag -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -l pack -d 'Run parallel-universe jobs on the fewest machines'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand preview" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l htcondor-version -d 'Follow this HTCondor version\'s rules [default: the installed one, else 25]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l config -d 'Read settings from this file, not from locality.yaml beside the DAG' -r -F
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l temporary -d 'Intermediate files that need not come back; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l scratch -d 'A directory on the execute points that outlives a job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l slots -d 'Jobs that can run at once' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l wait -d 'The longest wait for a preferred machine' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l ignore-errors -d 'Submit even if lint finds errors'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l usedagdir -d 'Resolve paths from each DAG file\'s directory, like condor_submit_dag -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -l pack -d 'Run parallel-universe jobs on the fewest machines'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand submit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l htcondor-version -d 'Follow this HTCondor version\'s rules [default: the installed one, else 25]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l config -d 'Read settings from this file, not from locality.yaml beside the DAG' -r -F
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l temporary -d 'Intermediate files that need not come back; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l scratch -d 'A directory on the execute points that outlives a job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l slots -d 'Jobs that can run at once' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l wait -d 'The longest wait for a preferred machine' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l usedagdir -d 'Resolve paths from each DAG file\'s directory, like condor_submit_dag -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -l pack -d 'Run parallel-universe jobs on the fewest machines'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand explain" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l format -d 'How to print the findings' -r -f -a "text\t'Each finding with its source lines'
json\t'An array of objects with severity, rule, file, line and message'
github\t'GitHub Actions annotations'
sarif\t'SARIF 2.1.0, for code scanning'"
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l deny -d 'Also fail on findings of this severity' -r -f -a "warnings\t'Warnings'
advice\t'Advice and warnings'"
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l ignore -d 'Report nothing under these rules' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l explain -d 'Describe a rule, or `all` of them' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l htcondor-version -d 'Follow this HTCondor version\'s rules [default: the installed one, else 25]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l config -d 'Read settings from this file, not from locality.yaml beside the DAG' -r -F
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l temporary -d 'Intermediate files that need not come back; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l scratch -d 'A directory on the execute points that outlives a job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l slots -d 'Jobs that can run at once' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l wait -d 'The longest wait for a preferred machine' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l usedagdir -d 'Resolve paths from each DAG file\'s directory, like condor_submit_dag -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -l pack -d 'Run parallel-universe jobs on the fewest machines'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand lint" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand status" -l format -d 'How to show it; with --watch, JSON comes as one line for each change' -r -f -a "text\t''
json\t''"
complete -c condor-locality -n "__fish_condor_locality_using_subcommand status" -l usedagdir -d 'The run was a plain one with -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand status" -l watch -d 'Follow the run until it ends; exit with 1 unless it succeeds'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand status" -l all -d 'List every node, however many there are'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand learn" -l usedagdir -d 'The run was a plain one with -usedagdir'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand learn" -l dry-run -d 'Print the file and do not write it'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand learn" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand clean" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand doctor" -l scratch -d 'A directory to probe before the usual ones [default: `scratch` in ./locality.yaml]' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand doctor" -l timeout -d 'How long to wait for each probe job' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand doctor" -l format -d 'How to print the report' -r -f -a "text\t''
json\t''"
complete -c condor-locality -n "__fish_condor_locality_using_subcommand doctor" -l probe -d 'Run two small jobs to find a scratch directory that outlives a job'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand pool-config" -l scratch -d 'The directory on the execute points that users name as `scratch`' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand pool-config" -l dataset -d 'Also honour Needs_NAME in jobs that do not come from condor-locality; may be repeated' -r
complete -c condor-locality -n "__fish_condor_locality_using_subcommand pool-config" -l tmpfiles -d 'Print only the systemd-tmpfiles rule that cleans up scratch'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand pool-config" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -f -a "man" -d 'Print a man page'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -f -a "completions" -d 'Print completions for a shell'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -f -a "schema" -d 'Print the JSON Schema of locality.yaml'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -f -a "files" -d 'Write all of these into man/, completions/ and schema/'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and not __fish_seen_subcommand_from man completions schema files help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from man" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from completions" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from schema" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from files" -s h -l help -d 'Print help'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "man" -d 'Print a man page'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "completions" -d 'Print completions for a shell'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "schema" -d 'Print the JSON Schema of locality.yaml'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "files" -d 'Write all of these into man/, completions/ and schema/'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "plan" -d 'Write the plan, and show which nodes share a job and how many bytes that saves'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "preview" -d 'Show the rewritten DAG and submit files, without writing anything'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "submit" -d 'Lint, plan and submit a workflow, or resume it'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "explain" -d 'Show what the plan does to one node and why, or what blocks it and how to lift that'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "lint" -d 'Find mistakes in workflows, without running them'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "status" -d 'Show the progress of a planned or plain run, by your own node names'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "learn" -d 'Take sizes, run times and output names from the last run, for later plans'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "clean" -d 'Remove a finished plan and its cached copies'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "doctor" -d 'Report what this pool supports'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "pool-config" -d 'Print optional HTCondor settings for the pool\'s administrator'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "generate" -d 'Print a man page, shell completions or the settings\' JSON Schema'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and not __fish_seen_subcommand_from plan preview submit explain lint status learn clean doctor pool-config generate help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "man" -d 'Print a man page'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "completions" -d 'Print completions for a shell'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "schema" -d 'Print the JSON Schema of locality.yaml'
complete -c condor-locality -n "__fish_condor_locality_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "files" -d 'Write all of these into man/, completions/ and schema/'
