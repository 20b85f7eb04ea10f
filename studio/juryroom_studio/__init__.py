"""The Streamlit app. Pages draw; `juryroom.Workspace` decides."""
