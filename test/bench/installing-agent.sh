#!/bin/sh
# A worker sleeps $2 seconds and copies its task's files from the folder $1. The others sleep $3,
# and the reviewer asks for one fix.
fields=
case $WEFT_ROLE in
worker) sleep "$2" && cp -R "$1/$WEFT_TASK/." . ;;
fixer) sleep "$3" && echo fixed >fixed.txt ;;
tester) sleep "$3" && fields=',"nothingToRun":true' ;;
reviewer)
  sleep "$3"
  fields=',"findings":[{"severity":"major","title":"A file is missing","detail":"Add fixed.txt."}]'
  [ -f fixed.txt ] && fields=',"findings":[],"verdicts":[{"id":"f1","fixed":true,"evidence":"Seen."}]'
  ;;
esac
echo "<orchestrator_result>{\"status\":\"done\",\"summary\":\"Did it.\"$fields}</orchestrator_result>"
