"""Answers questions about a shop's policies, with LangChain."""

from pathlib import Path

from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableParallel, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

policies = sorted((Path(__file__).parent.parent / "policies").glob("*.md"))
documents = [Document(path.read_text(encoding="utf-8"), metadata={"source": path.name}) for path in policies]
embeddings = OpenAIEmbeddings(model="text-embedding-3-small", check_embedding_ctx_length=False)
retriever = InMemoryVectorStore.from_documents(documents, embeddings).as_retriever(search_kwargs={"k": 1})

prompt = ChatPromptTemplate.from_template("Answer from these policies: {context}\n\nQuestion: {question}")
write_answer = prompt | ChatOpenAI(model="gpt-4o-mini") | StrOutputParser()
chain = RunnableParallel(context=retriever, question=RunnablePassthrough()).assign(answer=write_answer)
