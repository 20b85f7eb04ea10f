from juryroom.cli import main

raise SystemExit(main())
