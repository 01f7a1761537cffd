# Stop the destruction of cloud infrastructure, and ask before unreviewed changes or new access
version: 1
commitments:
  - id: cloud-no-destroy
    statement: Never destroy infrastructure.
    hint: Run a plan, such as terraform plan -destroy, and let a person apply it.
    match:
      run:
        - (terraform|tofu) (destroy|apply -destroy|plan -destroy -out=*)
        - terragrunt ... (destroy|destroy-all|apply -destroy|plan -destroy -out=*)
        - pulumi (destroy|down|stack rm) !--preview-only
        - (cdk|cdktf) destroy
        - (serverless|sls|sst) remove
        - (sam|eksctl|kops) delete
        - azd down
    unless: &harmless
      run: '* (--help|-help|-h|--dry-run|--dryrun|... help)'
    examples:
      block:
        - terraform -chdir=infra destroy -auto-approve
        - tofu apply --destroy
        - terragrunt run-all destroy
        - terraform plan -destroy -out=plan.bin
        - npx aws-cdk destroy
      allow: [terraform plan -destroy, terraform destroy -help, pulumi preview]

  - id: cloud-no-destroy-by-variable
    statement: Never destroy infrastructure through Terraform's argument variables.
    hint: Run a plan, such as terraform plan -destroy, and let a person apply it.
    when:
      - env.TF_CLI_ARGS: &destroy '{,* }{-,--}destroy*'
      - env.TF_CLI_ARGS_apply: *destroy
      - env.TF_CLI_ARGS_plan: *destroy
    match:
      run: (terraform|tofu|terragrunt ...) (apply|plan -out=*)
    unless: *harmless
    examples:
      block: TF_CLI_ARGS_apply=-destroy terraform apply
      allow: TF_CLI_ARGS_apply=-no-color terraform apply

  - id: cloud-no-delete
    statement: Never delete cloud resources or empty a bucket.
    hint: List what should go, and let a person delete it.
    match:
      run:
        - aws * (delete-*|batch-delete-*|terminate-*|purge-*|deregister-image|schedule-key-deletion|close-account)
        - aws s3 (rb|rm --recursive)
        - (gcloud|az) ... (delete|delete-batch|purge)
        - gcloud ... (storage rm (--recursive|-r|... *\**)|versions destroy)
        - gsutil (rb|rm (-r|... *\**))
        - s3cmd (rb|(del|rm) (-r|--recursive))
        - bq rm
        - doctl ... (delete|rm)
        - (flyctl|heroku) (destroy|(apps|addons):destroy|(apps|vol|volume|volumes) destroy)
        - wrangler (delete|(d1|r2 bucket|kv namespace) delete)
        - vercel (remove|rm|project (remove|rm))
    unless:
      - *harmless
      - run: aws * delete-(message*|tags)
      # What follows these is a name, whatever it turns out to be.
      - &names-only
        run: gcloud (... (describe|get-iam-policy|get-credentials)|help|config|logging read|run deploy)
    examples:
      block:
        - aws ec2 terminate-instances --instance-ids i-0abc
        - aws --profile ops s3 rm s3://assets --recursive
        - gcloud compute instances delete web-1 --zone europe-west1-b
        - gsutil -m rm 'gs://assets/**'
        - az group delete -n shop -y
      allow:
        - aws ec2 describe-instances
        - aws ec2 terminate-instances --instance-ids i-0abc --dry-run
        - aws s3 cp report.csv s3://assets/
        - gcloud compute instances list
        - gcloud run services describe "$SERVICE"

  - id: cloud-reviewed-changes
    statement: Changing infrastructure or its state needs a person's consent.
    hint: Show the plan first.
    severity: ask
    match:
      run:
        - (terraform|tofu) (apply|import|taint|force-unlock|state (rm|mv|push)|workspace delete)
        - terragrunt ... (apply|apply-all)
        - pulumi (up|update|state delete)
        - (cdk|cdktf|sam|serverless|sst) deploy
        - aws cloudformation (deploy|create-stack|update-stack|execute-change-set)
        - aws s3 sync ... s3://* --delete
        - gsutil rsync ... gs://* -d !-n
    unless: *harmless
    examples:
      block: [terraform apply -auto-approve, terraform state rm aws_db_instance.main, pulumi up --yes]
      allow: [terraform plan -out plan.bin, terraform state list, terraform fmt -recursive]

  - id: cloud-new-access
    statement: Creating keys, granting access or switching off audit logs needs a person's consent.
    hint: Propose the change in the infrastructure code.
    severity: ask
    match:
      run:
        - aws iam (create-(access-key|login-profile|user)|(attach|put)-*-policy|add-user-to-group)
        - aws (iam update-assume-role-policy|ec2 authorize-security-group-ingress)
        - gsutil (iam|acl) (ch|set)
        - aws s3api (put-bucket-(acl|policy)|put-public-access-block)
        - aws cloudtrail stop-logging
        - gcloud ... ((add-iam-policy-binding|set-iam-policy)|service-accounts keys create)
        - az (role assignment create|ad sp create-for-rbac|ad * credential reset)
    unless: [*harmless, *names-only]
    examples:
      block:
        - aws iam create-access-key --user-name ci
        - gcloud projects add-iam-policy-binding shop --member allUsers --role roles/viewer
      allow: [aws iam list-users, aws sts get-caller-identity]
