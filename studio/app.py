"""For `streamlit run studio/app.py`."""

from juryroom_studio.app.shell import main

main()
