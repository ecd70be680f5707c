# Each pod serves its rank, and fetches every other's by the names that the plugins give.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: training
spec:
  plugins:
    svc: []
    env: []
    pytorch: [--master=master, --worker=worker, --port=23456]
  tasks:
    - name: master
      replicas: 1
      template: &pod
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.37
              command:
                - sh
                - -euc
                - |
                  fetch() { until wget -qO- "http://$1:$MASTER_PORT/$2" 2>/dev/null; do sleep 0.5; done; }
                  hosts=$(cat /etc/volcano/master.host; echo; echo "$VC_WORKER_HOSTS" | tr , ' ')
                  mkdir /www
                  echo "rank $RANK of $WORLD_SIZE, index $VC_TASK_INDEX" >/www/who
                  httpd -p "$MASTER_PORT" -h /www
                  touch /tmp/done
                  nc -ll -p 7000 -e sh -c 'head -n 1 >>/tmp/done' &
                  echo "the master is $(fetch "$MASTER_ADDR" who)"
                  for host in $hosts; do echo "$host is $(fetch "$host" who)"; done
                  # A pod that has ended is out of DNS, so it stays until each of the others has its answers.
                  for host in $hosts; do until echo "$RANK" | nc "$host" 7000 2>/dev/null; do sleep 0.5; done; done
                  until [ "$(sort -u /tmp/done | wc -l)" = "$WORLD_SIZE" ]; do sleep 0.5; done
    - {name: worker, replicas: 2, template: *pod}
