from greenup.cli import main

raise SystemExit(main())
