# Leave releases to people and CI: packages, images, and what is already public
version: 1
commitments:
  - id: publishing-no-packages
    statement: Never publish a package to a registry.
    hint: Check the package with --dry-run, and let the release workflow publish it.
    match:
      run:
        - (npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce|ovsx) publish
        - yarn (npm|workspace *|workspace * npm|workspaces foreach npm) publish
        - (semantic-release|release-it) !(-d|-v|--version|--changelog|--release-version)
        - cargo (release (--execute|-x)|workspaces publish)
        - (python setup.py ... upload|rake release)
        - (cargo|uv|poetry|pdm|hatch|flit|maturin) publish
        - twine upload
        - (gem|nuget|helm|dotnet nuget|pod trunk) push
        - (mvn|mvnw) ... (deploy|deploy:deploy*|release:perform)
        - (gradle|gradlew) ... (publish|*:publish|publishPlugins|publishToSonatype|publish*MavenCentral*)
        - (dart|flutter) pub publish
        - mix hex.publish
        - goreleaser (release|!*) !(--snapshot|--version|-v|--skip=*publish*)
    unless: &rehearsal
      run: ['* (--dry-run !--dry-run=false|--help|-h)', cargo publish -n]
    examples:
      block:
        - npm publish --access public
        - cargo +stable publish -p core
        - python -m twine upload dist/*
        - ./mvnw clean deploy
        - npx semantic-release --no-ci
        - goreleaser release --clean
      allow:
        - npm publish --dry-run
        - npm pack
        - cargo package
        - ./gradlew publishToMavenLocal
        - npx semantic-release -d
        - npx release-it --changelog
        - goreleaser release --skip=publish

  - id: publishing-keep-published
    statement: Never withdraw a release, or delete or expose a repository.
    hint: Others depend on it. Say what should change, and let an owner do it.
    match:
      run:
        - (npm|pnpm) (unpublish|deprecate|owner (add|rm|remove)|dist-tag (add|rm))
        - (cargo|gem) (yank|owner (--add|--remove))
        - (gh|glab) (release|repo) (delete|delete-asset)
        - gh api (|/)repos/*/releases/* --method=DELETE
        - git push ... (refs/tags/* --delete|:refs/tags/*)
        - gh repo (archive|edit --visibility)
    unless: *rehearsal
    examples:
      block: [npm unpublish shop@1.2.0, cargo yank --version 1.2.0, gh repo edit --visibility public]
      allow: [npm view shop versions, gh release list, gh repo view]

  - id: publishing-reviewed-releases
    statement: Pushing an image, making a release or deploying to production needs a person's consent.
    hint: Build it locally, and let the release workflow ship it.
    severity: ask
    match:
      run:
        - (docker|podman|buildah|nerdctl) (push|(image|manifest|compose) push)
        - docker (build|buildx (build|bake)) --push
        - (crane (push|copy)|skopeo copy * docker://*)
        - (gh|glab) release (create|upload)
        - gh (gist|repo) create --public
        - (vercel|netlify|netlify-cli) (--prod|--target=production|promote)
        - (flyctl|firebase|wrangler) deploy
    unless:
      - *rehearsal
      - run: (docker|podman) ... push (localhost|127.0.0.1)(:|/)*
    examples:
      block:
        - docker push ghcr.io/example/shop:1.2.0
        - docker buildx build --push -t example/shop .
        - gh release create v1.2.0
      allow: [docker build -t shop ., docker push localhost:5000/shop, gh pr create --fill]
