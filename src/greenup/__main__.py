from greenup.cli import run

raise SystemExit(run())
