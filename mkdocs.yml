site_name: enero
site_dir: build/site
strict: true
use_directory_urls: false  # so the built pages also open from disk
theme: {name: mkdocs, highlightjs: false}  # which it would load from another site
extra_css: [tables.css]
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn, absolute_links: warn}
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/first-plan.md
      - tutorials/first-model.md
  - Planning:
      - how-to/project.md
      - how-to/maintenance.md
      - how-to/topology.md
      - how-to/traffic.md
      - how-to/plan.md
      - how-to/metrics.md
      - how-to/constraints.md
      - how-to/replan.md
      - how-to/failures.md
      - how-to/what-if.md
      - how-to/report.md
      - how-to/export.md
      - how-to/srv6.md
      - how-to/rollout.md
      - how-to/lab.md
      - how-to/python.md
  - Training:
      - how-to/own-networks.md
      - how-to/experiments.md
      - how-to/sweeps.md
      - how-to/paper.md
      - how-to/schedules.md
      - how-to/watch.md
      - how-to/serving.md
      - how-to/servers.md
      - how-to/workspace.md
  - Extending:
      - how-to/contributing.md
      - how-to/adding-an-agent.md
  - Explanation:
      - explanation/safety.md
      - explanation/areas.md
      - explanation/evidence.md
      - explanation/algorithms.md
      - explanation/learning.md
      - explanation/gate.md
      - explanation/architecture.md
  - Reference:
      - reference/commands.md
      - reference/project.md
      - reference/options.md
      - reference/python-api.md
      - reference/results.md
      - reference/inputs.md
      - reference/databases.md
      - reference/monitoring.md
      - reference/routers.md
      - reference/settings.md
      - reference/datasets.md
      - reference/agents.md
      - reference/tracking.md
      - reference/model-card.md
      - reference/benchmarks.md
      - reference/interface.md
      - reference/glossary.md
